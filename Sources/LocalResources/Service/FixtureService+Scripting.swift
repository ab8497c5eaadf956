import Foundation

extension FixtureService {
  /// Answers the requests that match `pattern`, ahead of any file. The latest stub wins.
  ///
  /// ```swift
  /// fixtures.stub("GET /users/:id", .json(user))
  /// ```
  @discardableResult
  public func stub(_ pattern: any RequestPatternConvertible, _ reply: StubReply) -> Registration {
    let isPlaceholder: Bool = if case .placeholder = reply.content { true } else { false }
    return pipeline.stubs.add(
      .replies(reply.steps), for: isPlaceholder ? pattern.requestPattern.forPictures : pattern.requestPattern)
  }

  /// Answers the requests that match `pattern` with what `respond` returns. A `URLError` that it throws reaches the app.
  @discardableResult
  public func stub(
    _ pattern: any RequestPatternConvertible, respond: @escaping @Sendable (StubRequest) async throws -> StubReply
  )
    -> Registration
  {
    pipeline.stubs.add(.closure(respond), for: pattern.requestPattern)
  }

  /// Changes values in the JSON reply to the requests that match `pattern`, whatever answers them.
  ///
  /// ```swift
  /// fixtures.patch("GET /me", ["/plan": "pro", "/posts/0/title": nil])
  /// ```
  /// - Parameters:
  ///   - pattern: Which requests.
  ///   - changes: New values by JSON Pointer, applied in order. `nil` removes a value, and `NSNull()` makes it null.
  ///   - addsKeys: Whether a pointer may end in a key that the reply lacks. Otherwise that fails, as a slip should.
  @discardableResult
  public func patch(
    _ pattern: any RequestPatternConvertible, _ changes: KeyValuePairs<String, Any?>, addsKeys: Bool = false
  )
    -> Registration
  {
    let steps: Result<[(JSONPointer, JSONTree?)], any Error> = .init {
      try changes.map { (try JSONPointer($0.key), try $0.value.map(JSONTree.init(encoding:))) }
    }
    let patch = ReplyPatch(name: "The patch for \(pattern.requestPattern)") { tree in
      for (pointer, value) in try steps.mapError({ FixtureError("\($0)") }).get() {
        try tree.set(value, at: pointer, mayAdd: addsKeys)
      }
    }
    return pipeline.patches.add(patch, for: pattern.requestPattern)
  }

  /// Applies faults to the requests that match `pattern`, whatever answers them.
  /// - Parameters:
  ///   - faults: What goes wrong.
  ///   - pattern: Which requests. All, by default.
  ///   - times: How many requests. With 1, a retry succeeds.
  @discardableResult
  public func inject(_ faults: Fault..., into pattern: any RequestPatternConvertible = "*", times: Int? = nil)
    -> Registration
  {
    pipeline.faults.add(faults.reduce(Fault()) { $0.adding($1) }, for: pattern.requestPattern, times: times)
  }

  /// Holds the requests that match `pattern` until the gate is opened.
  /// - Parameters:
  ///   - pattern: Which requests. All, by default.
  ///   - count: Lets the head and so many events, JSON lines or chunks of each reply through first.
  public func hold(_ pattern: any RequestPatternConvertible = "*", afterEvents count: Int? = nil) -> Gate {
    let gate = Gate()
    inject(.gate(gate, afterEvents: count), into: pattern)
    return gate
  }

  /// Answers the requests that match `pattern` with a stream that the test feeds.
  public func stream(_ pattern: any RequestPatternConvertible, contentType: String = "text/event-stream") -> EventFeed {
    EventFeed(contentType: contentType) { pipeline.stubs.add($0, for: pattern.requestPattern) }
  }

  /// The gate that side files name with `Fixture-Gate: name`.
  public func gate(named name: String) -> Gate { pipeline.files.player.gate(named: name) }

  /// Acts as if the device lost its connection, until the registration is removed.
  ///
  /// What is loading fails with `networkConnectionLost`, and new requests with `notConnectedToInternet`.
  @discardableResult
  public func goOffline() -> Registration {
    var offline: Fault = .error(.notConnectedToInternet)
    offline.isImmediate = true
    let registration = inject(offline)
    for runner in client.running.runners { runner.abort(URLError(.networkConnectionLost)) }
    return registration
  }
}
