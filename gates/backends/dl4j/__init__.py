"""The Deeplearning4j backend: real `MultiLayerNetwork`s, in a JVM of their own."""
