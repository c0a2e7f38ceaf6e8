"""The MindCraft folder format: a module for each kind of file, and the reader and writer of a whole corpus."""
