import Foundation

// A literal becomes a pattern by itself, but a variable does not.
extension FixtureService {
  /// Answers the requests that match a pattern that is held in a string.
  @discardableResult @_disfavoredOverload
  public func stub(_ pattern: String, _ reply: StubReply) -> Registration { stub(RequestPattern(pattern), reply) }

  /// Answers the requests that match a pattern that is held in a string with what `respond` returns.
  @discardableResult @_disfavoredOverload
  public func stub(_ pattern: String, respond: @escaping @Sendable (StubRequest) async throws -> StubReply)
    -> Registration
  {
    stub(RequestPattern(pattern), respond: respond)
  }

  /// Changes values in the JSON reply to the requests that match a pattern that is held in a string.
  @discardableResult @_disfavoredOverload
  public func patch(_ pattern: String, _ changes: KeyValuePairs<String, Any?>, addsKeys: Bool = false) -> Registration {
    patch(RequestPattern(pattern), changes, addsKeys: addsKeys)
  }

  /// Applies faults to the requests that match a pattern that is held in a string.
  @discardableResult @_disfavoredOverload
  public func inject(_ faults: Fault..., into pattern: String, times: Int? = nil) -> Registration {
    inject(faults.reduce(Fault()) { $0.adding($1) }, into: RequestPattern(pattern), times: times)
  }

  /// Holds the requests that match a pattern that is held in a string.
  @_disfavoredOverload
  public func hold(_ pattern: String) -> Gate { hold(RequestPattern(pattern)) }

  /// The part of the ``journal`` that matches a pattern that is held in a string.
  @_disfavoredOverload
  public func requests(_ pattern: String) -> [JournalEntry] { requests(RequestPattern(pattern)) }

  /// Whether a request has been made for a pattern that is held in a string, and then nothing has been loading.
  @_disfavoredOverload
  public func isIdle(after pattern: String, quiet: Duration = .milliseconds(50)) -> Bool {
    isIdle(after: RequestPattern(pattern), quiet: quiet)
  }

  /// Returns once a request has been made for a pattern that is held in a string, and then nothing has been loading.
  @_disfavoredOverload
  public func idle(after pattern: String, quiet: Duration = .milliseconds(50), timeout: Duration = .seconds(10))
    async throws
  {
    try await idle(afterAll: [RequestPattern(pattern)], quiet: quiet, timeout: timeout)
  }
}
