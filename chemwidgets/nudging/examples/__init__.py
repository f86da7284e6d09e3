"""The built-in examples, real data sets, and the pictures of the practical."""
