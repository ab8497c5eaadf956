import Foundation
import LocalResourcesNetwork

extension FixtureService {
  /// In an app under UI test, sends the requests of every `URLSession` to the service of the test that launched it.
  ///
  /// Call it before the first session is made. Without the variables of the test's `FixtureServer.environment` it does nothing.
  /// - Returns: The app's end of the connection, or nil if no test launched the app.
  @discardableResult
  public static func connectToTest() throws -> FixtureService? {
    guard let service = try connected(by: .process) else { return nil }
    try AllSessions.enable(if: true)
    service.install(allSessions: true)
    return service
  }

  /// A service that passes every hop on.
  package static func connected(by environment: Environment) throws -> FixtureService? {
    guard let transport = try RelayTransport(environment: environment) else { return nil }
    var options = FixtureOptions(ignoresModeVariable: true)
    options.transport = transport
    _ = AllSessions.exempt(transport.server.map { [$0] } ?? [])
    return try FixtureService(mode: .online, options: options) { _ in [] }
  }
}
