"""From the forms in which people write a model to the form in which `MDP` stores it."""
