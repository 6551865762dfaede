"""What is searched for: prompts, references and their vectors."""
