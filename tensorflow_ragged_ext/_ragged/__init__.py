"""The ragged functions, each family with its gradients."""
