"""Why a network works, or why it does not."""

from gates.explain.explanation import Explanation, explain_model

__all__ = ["Explanation", "explain_model"]
