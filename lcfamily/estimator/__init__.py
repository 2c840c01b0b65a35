"""What makes a method a scikit-learn classifier. Nothing here knows any method's mathematics."""
