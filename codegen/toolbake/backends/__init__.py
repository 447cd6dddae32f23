"""IR to `{path: text}`. Nothing here touches the disk but to read templates and the runtime."""
