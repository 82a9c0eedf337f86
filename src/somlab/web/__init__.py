"""The ES modules and style sheets of the pages."""
