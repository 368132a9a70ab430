"""Taking a patient out of all that a lake wrote."""
