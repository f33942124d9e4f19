"""The assistant's answers and cards. What is read from records here is for the person, never for the model."""
