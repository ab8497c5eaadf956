import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// What side effects may use to reach the world.
package struct Dependencies: Sendable {
  package let session: URLSession

  package init(session: URLSession) { self.session = session }
}

/// The only way to change the state.
package protocol StateUpdater: Sendable {
  func updateState(_ state: inout GalleryState)
}

/// Work that takes time. One whose `Value` is not `Void` is a returning side effect.
package protocol SideEffect: Sendable {
  associatedtype Value: Sendable
  func sideEffect(_ store: Store) async throws -> Value
}

/// Sees everything that is dispatched, before it runs.
package typealias Interceptor = @Sendable (any Sendable) -> Void

package actor Store {
  package private(set) var state: GalleryState = .init()
  package nonisolated let dependencies: Dependencies
  private let interceptors: [Interceptor]

  package init(dependencies: Dependencies, interceptors: [Interceptor] = []) {
    self.dependencies = dependencies
    self.interceptors = interceptors
  }

  package func dispatch(_ updater: some StateUpdater) {
    for intercept in interceptors { intercept(updater) }
    updater.updateState(&state)
  }

  /// Returns at once. Await the task's value to wait for the effect.
  @discardableResult
  package nonisolated func dispatch<Effect: SideEffect>(_ effect: Effect) -> Task<Effect.Value, any Error> {
    for intercept in interceptors { intercept(effect) }
    return Task { try await effect.sideEffect(self) }
  }
}

package func loggingInterceptor(_ write: @escaping @Sendable (String) -> Void) -> Interceptor {
  { write(String(describing: type(of: $0))) }
}
