"""KubeletConfig and ContainerRuntimeConfig."""
