import Foundation
import LocalResourcesNetwork

/// In the modes that record: fetches and saves what is due, and replays the rest.
struct RecordingSource: AnswerSource {
  let recorder: Recorder
  let files: FileSource
  let transport: any Transport

  func offer(for request: KeyedRequest) throws -> Offer? {
    guard request.purpose == .load else { return nil }
    var due: Recorder.Subject?
    let replayed = try files.offer(for: request) { _ in
      guard request.key.patchPaths.allSatisfy(recorder.recordsApart(from:)) else { return nil }
      let asked = try recorder.subject(of: request.http, key: request.key)
      switch try recorder.decide(
        on: asked, continuesBody: request.http.continuesBody, identities: files.playback.identities)
      {
      case .replay(let match): return match
      case .fetch(let subject):
        due = subject
        return nil
      }
    }
    guard replayed == nil, let due else { return replayed }
    let live = LiveFetch(
      request.outgoing, saver: ReplySaver(recorder: recorder, subject: due, playback: files.playback))
    request.journalLine.onFailure(live.noteFailure)
    return request.fetching { try await live.fetch(over: transport) }
  }
}
