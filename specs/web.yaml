# yaml-language-server: $schema=../generated/spec.schema.json
description: Search and read pages on the web.
keywords: [web, search, internet, url, link, page, news, 网页, 搜索, 网址, 链接, 新闻]
closed: true
defaults: {effect: read, timeout: 15, cache: true}

$defs:
  Hit:
    type: object
    required: [title, url, snippet]
    properties:
      title: {type: string}
      url: {type: string}
      snippet: {type: string}
  Page:
    type: object
    required: [url, media_type, text]
    properties:
      url: {type: string}
      media_type: {type: string}
      text: {type: string}

tools:
  search_web:
    description: Search the web, and get the title, address and a snippet of each page found.
    parameters:
      type: object
      required: [query]
      properties:
        query: {description: The words to search for., type: string, minLength: 1, maxLength: 200}
        limit: {type: integer, minimum: 1, maximum: 20, default: 5}
    returns: {type: array, items: {$ref: "#/$defs/Hit"}}
    examples:
      - {query: JSON Schema 2020-12}

  fetch_url:
    description: Fetch the text of a web page.
    max_result_tokens: 4000
    parameters:
      type: object
      required: [url]
      properties:
        url:
          description: The page's full address.
          type: string
          format: uri
          pattern: "^https?://"
          maxLength: 2000
          errorMessage:
            pattern: The address must start with http:// or https://.
    returns: {$ref: "#/$defs/Page"}
    examples:
      - {url: "https://example.com/docs"}

cases:
  - prompt: Search for recent news about solar panels.
    tool: search_web
  - prompt: Find 3 pages on the internet that explain JSON Schema.
    tool: search_web
    arguments: {limit: 3}
  - prompt: What does the page https://example.com/docs say?
    tool: fetch_url
    arguments: {url: "https://example.com/docs"}
    forbidden: [files.read_file]
