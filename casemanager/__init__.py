"""The site: settings, URLs, the command line, and the apps that sit on top of classified transactions."""
