"""What a person keeps beside their memory: projects, documents, reminders and check-ins."""
