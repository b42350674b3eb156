"""Predicting an ICD-O-3 morphology code part by part, so that a combination never seen in training can come out.

In 8500/32, 8500 is the histology, 3 the behaviour and 2 the grade. Each part has its own linear classifier. A
site or a grade is predicted whole, from the same features.
"""
