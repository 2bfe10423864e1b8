"""The only code that starts git. It knows nothing of locks."""
