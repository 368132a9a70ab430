"""The locked model, its releases, and its calls outside discovery."""
