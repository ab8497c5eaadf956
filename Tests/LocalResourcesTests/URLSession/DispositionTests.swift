import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// What a data delegate says, and when, about a response whose body is ready at once.
@Suite(.timeLimit(.minutes(2))) struct DispositionTests {
  private func start(deciding decide: @escaping @Sendable (@escaping Call.Decision) -> Void) throws -> (
    observer: Observer, task: URLSessionTask
  ) {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("*", .text("body"))
    let observer = Observer(Call(request: request("GET", "https://example.com/"), decide: decide))
    let task = fixtures.session(delegate: observer).dataTask(with: url("https://example.com/"))
    task.resume()
    return (observer, task)
  }

  @Test(arguments: [true, false]) func theBodyWaitsForADelegateThatDecidesLater(allows: Bool) async throws {
    let asked = Promise<Call.Decision>()
    let observer = try start(deciding: asked.fulfil).observer
    let decision = try await asked.value()
    try await Task.sleep(for: .milliseconds(100))
    #expect(observer.pieces.current.isEmpty)
    decision(allows ? .allow : .cancel)
    #expect(await urlError { _ = try await observer.result.value() }?.code == (allows ? nil : .cancelled))
    #expect(observer.pieces.current.map(\.text) == (allows ? ["body"] : []))
  }

  @Test func aDelegateThatDropsItsHandlerGetsTheBody() async throws {
    #expect(try await start { _ in }.observer.result.value().0.text == "body")
  }

  @Test func aTaskCanBeCancelledWhileItsDelegateDecides() async throws {
    let asked = Promise<Call.Decision>()
    let (observer, task) = try start(deciding: asked.fulfil)
    let decision = try await asked.value()
    task.cancel()
    #expect(await urlError { _ = try await observer.result.value() }?.code == .cancelled)
    decision(.allow)
  }
}
