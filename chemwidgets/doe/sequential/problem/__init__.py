"""What is searched: the factors, the candidates and the results, read from what the user gave."""
