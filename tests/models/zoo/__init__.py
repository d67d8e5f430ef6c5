"""Recipes that download or export a model and record what native onnxruntime makes of it."""
