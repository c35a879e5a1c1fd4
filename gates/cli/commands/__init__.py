"""One module for each command. Importing a module registers its command."""
