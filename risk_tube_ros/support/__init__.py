"""Nothing about driving: errors, safe files, arrays, quantiles, ONNX sessions and processes."""
