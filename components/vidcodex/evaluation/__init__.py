"""The measures of accuracy and of explanations. docs/method.md defines them."""
