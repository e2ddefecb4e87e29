"""Classes, and the models that give each pixel one."""
