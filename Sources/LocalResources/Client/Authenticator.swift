import Foundation
import LocalResourcesNetwork

/// Answers one task's Basic challenges from its delegate and the credential storage.
final class Authenticator: Sendable {
  private let client: any LoadingClient
  private let tried: Synchronized<[(space: URLProtectionSpace, credential: URLCredential)]> = .init([])

  private let own: PipelineClient?

  /// - Parameter own: Keeps the credentials that work, in place of the session's storage.
  init(client: any LoadingClient, own: PipelineClient?) {
    self.client = client
    self.own = own
  }

  /// The first is the one written to.
  private var storages: [URLCredentialStorage] { [own?.credentials, client.settings.credentials].compactMap { $0 } }

  /// The Authorization to try next, or nil to let the 401 stand.
  func authorization(for request: HTTPRequest, _ reply: HTTPReply, realm: String) async throws -> String? {
    guard let origin = Origin(request.url) else { return nil }
    let space = protectionSpace(for: origin, realm: realm)
    let failed = tried.current.filter { $0.space.host == space.host && $0.space.realm == realm }.map(\.credential)
    let proposed = candidates(for: space, url: request.url).first { candidate in
      !failed.contains { $0.user == candidate.user && $0.password == candidate.password }
    }
    let answer = try await client.answer(
      URLAuthenticationChallenge(
        protectionSpace: space, proposedCredential: proposed, previousFailureCount: failed.count,
        failureResponse: try reply.response(for: request.url), error: nil, sender: ChallengeSender()))
    let chosen: URLCredential?
    switch answer.disposition {
    case .useCredential: chosen = answer.credential
    case .performDefaultHandling: chosen = proposed
    case .cancelAuthenticationChallenge: throw URLError(.cancelled)
    default: chosen = nil
    }
    guard let chosen, let user = chosen.user else { return nil }
    tried.withLock { $0.append((space, chosen)) }
    return "Basic " + Data("\(user):\(chosen.password ?? "")".utf8).base64EncodedString()
  }

  /// Keeps the credential that worked, if it asks to be kept.
  func conclude(status: Int) {
    guard status != 401, let last = tried.current.last, last.credential.persistence != .none else { return }
    if let storage = storages.first { storage.set(last.credential, for: storage.key(for: last.space)) }
  }

  private func protectionSpace(for origin: Origin, realm: String) -> URLProtectionSpace {
    URLProtectionSpace(
      host: origin.host.trimmingCharacters(in: ["[", "]"]), port: origin.port,
      protocol: origin.isSecure ? "https" : "http", realm: realm,
      authenticationMethod: NSURLAuthenticationMethodHTTPBasic)
  }

  private func candidates(for space: URLProtectionSpace, url: URL) -> [URLCredential] {
    let parts = URLComponents(url: url, resolvingAgainstBaseURL: true)
    let inURL = parts?.user.map { user in
      URLCredential(user: user, password: parts?.password ?? "", persistence: .none)
    }
    let stored = storages.flatMap { storage in
      let key = storage.key(for: space)
      let all = (storage.credentials(for: key) ?? [:]).sorted { $0.key < $1.key }.map(\.value)
      return (storage.defaultCredential(for: key).map { [$0] } ?? []) + all
    }
    return (inURL.map { [$0] } ?? []) + stored
  }
}

extension URLCredentialStorage {
  /// On Linux protection spaces compare by identity, so credentials are found only through the very object that they
  /// were stored under.
  fileprivate func key(for space: URLProtectionSpace) -> URLProtectionSpace {
    guard Platform.comparesProtectionSpacesByIdentity else { return space }
    let stored: URLProtectionSpace? = allCredentials.keys.first { stored in
      stored.host.equalsIgnoringCase(space.host) && stored.port == space.port && stored.realm == space.realm
        && stored.protocol == space.protocol
        && [space.authenticationMethod, NSURLAuthenticationMethodDefault].contains(stored.authenticationMethod)
    }
    return stored ?? space
  }
}

/// Where the URL loading system sends its answer to a challenge.
final class ChallengeSender: NSObject, URLAuthenticationChallengeSender, Sendable {
  let answer: Promise<ChallengeAnswer> = .init()

  func use(_ credential: URLCredential, for challenge: URLAuthenticationChallenge) {
    answer.fulfil((.useCredential, credential))
  }
  func continueWithoutCredential(for challenge: URLAuthenticationChallenge) { answer.fulfil((.useCredential, nil)) }
  func cancel(_ challenge: URLAuthenticationChallenge) { answer.fulfil((.cancelAuthenticationChallenge, nil)) }
  func performDefaultHandling(for challenge: URLAuthenticationChallenge) {
    answer.fulfil((.performDefaultHandling, nil))
  }
  func rejectProtectionSpaceAndContinue(with challenge: URLAuthenticationChallenge) {
    answer.fulfil((.rejectProtectionSpace, nil))
  }
}
