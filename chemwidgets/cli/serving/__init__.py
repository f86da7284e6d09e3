"""The server behind `chemwidgets serve`: Voila, closed down to what the apps need."""
