tools: {ping: {}}
