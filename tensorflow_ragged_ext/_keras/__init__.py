"""What the Keras layers and model export are built from."""
