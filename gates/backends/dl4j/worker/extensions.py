# mypy: allow-untyped-decorators
"""The two things that today's DL4J lacks, as Java interfaces over ND4J's own operations."""

from typing import Any

from jpype import JImplements, JOverride

from gates.backends.dl4j.worker.nd4j import INDArray, Nd4j, org

ClipByValue = org.nd4j.linalg.api.ops.impl.transforms.clip.ClipByValue
Pair = org.nd4j.common.primitives.Pair
LossUtil = org.nd4j.linalg.lossfunctions.LossUtil
Transforms = org.nd4j.linalg.ops.transforms.Transforms

_CLIP = 1e-10


@JImplements("org.nd4j.linalg.activations.IActivation")
class Step:
    @JOverride
    def getActivation(self, sums: INDArray, training: bool) -> INDArray:
        return sums.assign(sums.gt(0.0).castTo(sums.dataType()))

    @JOverride
    def backprop(self, sums: INDArray, gradient: INDArray) -> Any:
        return Pair(sums.assign(0.0), None)

    @JOverride
    def numParams(self, inputs: int) -> int:
        return 0


@JImplements("org.nd4j.linalg.lossfunctions.ILossFunction")
class Nll2016:
    """NLL as it was up to DL4J 0.5.0: the gradient is output - label, whatever the activation."""

    @JOverride
    def computeGradient(
        self, labels: INDArray, sums: INDArray, activation: Any, mask: INDArray
    ) -> INDArray:
        return _masked(activation.getActivation(sums.dup(), True).subi(labels), mask)

    @JOverride
    def computeScore(
        self, labels: INDArray, sums: INDArray, activation: Any, mask: INDArray, average: bool
    ) -> float:
        score = -float(_likelihoods(labels, sums, activation, mask).sumNumber())
        return score / int(labels.rows()) if average else score

    @JOverride
    def computeScoreArray(
        self, labels: INDArray, sums: INDArray, activation: Any, mask: INDArray
    ) -> INDArray:
        return _likelihoods(labels, sums, activation, mask).sum(True, 1).negi()

    @JOverride
    def computeGradientAndScore(
        self, labels: INDArray, sums: INDArray, activation: Any, mask: INDArray, average: bool
    ) -> Any:
        arguments = (labels, sums, activation, mask)
        return Pair(self.computeScore(*arguments, average), self.computeGradient(*arguments))

    @JOverride
    def name(self) -> str:
        return "nll-2016"


def _likelihoods(labels: INDArray, sums: INDArray, activation: Any, mask: INDArray) -> INDArray:
    outputs = activation.getActivation(sums.dup(), True)
    clipped = Nd4j.exec_(ClipByValue(outputs, _CLIP, 1 - _CLIP))[0]
    return _masked(Transforms.log(clipped, False).muli(labels), mask)


def _masked(values: INDArray, mask: INDArray) -> INDArray:
    if mask is not None:
        LossUtil.applyMask(values, mask)
    return values
