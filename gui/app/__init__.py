"""The main window, and starting the application."""
