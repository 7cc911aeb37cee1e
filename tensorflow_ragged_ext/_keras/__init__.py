"""The Keras layers and model export, built on the package's public functions."""
