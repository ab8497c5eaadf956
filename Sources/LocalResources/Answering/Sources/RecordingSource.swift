import Foundation
import LocalResourcesNetwork

/// In the modes that record: fetches and saves what is due, and replays the rest.
struct RecordingSource: AnswerSource {
  let recorder: Recorder
  let files: FileSource
  let transport: any Transport

  func offer(for request: KeyedRequest) throws -> Offer? {
    guard request.mayUseNetwork else { return nil }
    var subject: RecordingRun.Subject?
    let replayed: Offer? = try files.offer(for: request) { tops in
      // A near match would hide a request that should be saved.
      let match: Match? = try request.store.resolve(
        request.key, tops: tops, usesPathTier: false, onlyScenario: recorder.scenario != nil)
      switch try recorder.decide(request.key, continuesBody: request.http.continuesBody, match: match) {
      case .replay(let match): return match
      case .fetch(let due):
        subject = due
        return nil
      }
    }
    return replayed
      ?? request.fetching { [subject] in
        guard let subject else { return try await transport.send(request.http) }
        return try await recorder.fetch(request.http, savingAs: subject, over: transport)
      }
  }
}
