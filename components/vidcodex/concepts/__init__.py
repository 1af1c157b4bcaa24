"""CoDEX: from explanations to a vocabulary of concepts."""
