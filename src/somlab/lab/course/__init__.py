"""The course around the lessons: its order, its pages, and the page that holds them."""
