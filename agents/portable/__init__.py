"""A network as one ONNX file that reads plain cards, and such a file as an agent."""
