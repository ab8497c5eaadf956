/// The OpenAPI description of the control routes.
enum ControlDescription {
  private static let refusal: String = ##""4XX": {"$ref": "#/components/responses/Refusal"}"##
  private static let done: String = #""responses": {"204": {"description": "Done."}, \#(refusal)}"#
  private static let string: String = #"{"type": "string"}"#
  private static let strings: String = #"{"type": "object", "additionalProperties": {"type": "string"}}"#

  static let text: String = """
    {
      "openapi": "3.1.0",
      "info": {"title": "LocalResources control", "version": "1"},
      "paths": {
        "/~control/requests": {"get": {
          "summary": "The journal, oldest first, with secrets blanked.",
          "parameters": [{"name": "pattern", "in": "query", "schema": \(string), "example": "POST /likes"}],
          "responses": {\(refusal), "200": {"description": "The requests.", \(content(#"{"type": "array", "items": \#(request)}"#))}}
        }},
        "/~control/reset": {"post": {
          "summary": "Starts sequences and the journal over, and undoes what these routes have done.", \(done)
        }},
        "/~control/scenario": {"put": {
          "summary": "Changes the scenario. Null leaves none.",
          \(body(#""name": {"type": ["string", "null"]}"#, required: #""name""#)), \(done)
        }},
        "/~control/stubs": {"post": {
          "summary": "Adds a stub, with at most one of json, text and file. A file brings its own status and headers.",
          \(body(stub, required: #""pattern""#)),
          \(created)
        }},
        "/~control/streams": {"post": {
          "summary": "Answers with a stream that later orders feed. By default it is one of server-sent events.",
          \(body(#""pattern": \#(string), "contentType": \#(string)"#, required: #""pattern""#)), \(created)
        }},
        "/~control/streams/{id}": {"post": {
          "summary": "Sends one event or line, finishes the stream, or both.", \(parameter("id")),
          \(body(#""text": \#(string), "event": \#(string), "finish": {"type": "boolean"}"#, required: "")), \(done)
        }},
        "/~control/stubs/{id}": {"delete": {"summary": "Removes a stub.", \(parameter("id")), \(done)}},
        "/~control/faults": {"post": {
          "summary": "Adds faults, spelt as in a side file, to the requests that match. Give at least one.",
          \(body(fault, required: "")), \(done)
        }},
        "/~control/gates/{name}": {"post": {"summary": "Opens a gate.", \(parameter("name")), \(done)}},
        "/~control/idle": {"get": {
          "summary": "Returns once a request has come for each pattern and nothing is loading, or with 409 after the timeout.",
          "parameters": [
            {"name": "after", "in": "query", "schema": {"type": "array", "items": \(string)}},
            {"name": "timeout", "in": "query", "schema": {"type": "number", "minimum": 0, "maximum": 600, "default": 10}}
          ], \(done)
        }}
      },
      "components": {"responses": {"Refusal": {"description": "The cause.",
        \(content(#"{"type": "object", "required": ["error"], "properties": {"error": \#(string)}}"#))}}}
    }

    """

  private static let created: String = """
    "responses": {\(refusal), "201": {"description": "Its id.",
      \(content(#"{"type": "object", "required": ["id"], "properties": {"id": \#(string)}}"#))}}
    """
  private static let request: String = """
    {"type": "object", "required": ["method", "url", "outcome", "headers", "body"], "properties": {
      "method": \(string), "url": \(string), "status": {"type": "integer"}, "tier": \(string), "file": \(string),
      "outcome": {"enum": ["loading", "replied", "missed", "failed"]}, "headers": \(strings), "body": \(string)}}
    """
  private static let stub: String = """
    "pattern": \(string), "status": {"type": "integer", "minimum": 200, "maximum": 999}, "headers": \(strings),
    "json": {}, "text": \(string), "file": \(string)
    """
  private static let fault: String =
    #""pattern": \#(string), "times": {"type": "integer", "minimum": 1}, "#
    + [
      ("delay", "300ms"), ("error", "timedOut"), ("bandwidth", "50KB/s"), ("interval", "50ms"), ("cut", "100 bytes"),
      ("gate", "feed"),
    ]
    .map { #""\#($0)": {"type": "string", "examples": ["\#($1)"]}"# }.joined(separator: ", ")

  private static func content(_ schema: String) -> String {
    #""content": {"application/json": {"schema": \#(schema)}}"#
  }

  private static func body(_ properties: String, required: String) -> String {
    let schema =
      #"{"type": "object", "additionalProperties": false, "required": [\#(required)], "properties": {\#(properties)}}"#
    return #""requestBody": {"required": true, \#(content(schema))}"#
  }

  private static func parameter(_ name: String) -> String {
    #""parameters": [{"name": "\#(name)", "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}}]"#
  }
}
