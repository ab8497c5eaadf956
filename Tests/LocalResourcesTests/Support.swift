import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

extension FixtureService {
  func text(_ address: String) async throws -> String { try await data(from: url(address)).0.text }

  func text(_ request: URLRequest) async throws -> String { try await data(for: request).0.text }

  /// The error that a request fails with.
  func failure(_ request: URLRequest) async -> URLError? { await urlError { _ = try await data(for: request) } }

  func failure(_ address: String) async -> URLError? { await failure(URLRequest(url: url(address))) }
}

func urlError(_ work: () async throws -> Void) async -> URLError? {
  do {
    try await work()
    return nil
  } catch {
    return error as? URLError
  }
}

/// The text of the error that `work` throws.
func message(_ work: () throws -> Void) -> String {
  do {
    try work()
    return "nothing was thrown"
  } catch {
    return (error as? URLError)?.localizedDescription ?? "\(error)"
  }
}

func key(_ request: URLRequest, rules: MatchingRules = MatchingRules()) throws -> RequestKey {
  try RequestKey(HTTPRequest(request), rules: KeyRules(rules))
}

extension Scratch {
  /// Writes replies as the command and the recorder do, and returns their paths.
  @discardableResult
  func store(_ replies: [(URLRequest, String)], type: String = "application/json") throws -> [String] {
    let writer = try FixtureWriter(root: FixtureRoot(path: path), rules: KeyRules(), isDurable: false)
    defer { writer.close() }
    return try writer.commit { transaction in
      try replies.flatMap { request, body in
        let reply = StagedReply(
          status: 200, headers: ["Content-Type": type], body: try writer.stage(Data(body.utf8)), detail: .all)
        try transaction.delete(transaction.files(for: key(request)))
        return [try transaction.place(reply, for: key(request))]
      }
    }
  }
}

extension Transaction {
  /// Stores a reply with its side files, and returns its path.
  @discardableResult
  func place(_ reply: StagedReply, for key: RequestKey) throws -> String {
    let placed = try placement(of: reply, for: key)
    try put(reply.body, at: placed.path)
    for (path, contents) in placed.sideFiles { try put(contents, at: path) }
    return placed.path
  }
}
