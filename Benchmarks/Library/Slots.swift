import Foundation
import LocalResources
import TestSupport

/// A request with slots among a thousand recordings of one URL, against an exact one among as many.
func measureSlots() async throws {
  let kinds: [(title: String, body: @Sendable (Int) -> String)] = [
    ("that differ", { #"{"id":"\#(UUID())","at":\#(Int(Date().timeIntervalSince1970)),"n":\#($0)}"# }),
    ("that are alike", { _ in #"{"id":"\#(UUID())","n":1}"# }),
  ]
  let exact = try await Recorded { #"{"id":"note-\#($0)","at":5,"n":\#($0)}"# }
  for (title, body) in kinds {
    let slotted = try await Recorded(body)
    try await compare(
      "Slots in 1,000 recordings \(title), against exact", target: 5, rounds: 30, ours: slotted.ask, baseline: exact.ask
    )
  }
}

/// A thousand POSTs to one URL, which are replayed in turn, by a new service each time round.
private final class Recorded {
  private let folder: Scratch
  private let body: @Sendable (Int) -> String
  private var session: URLSession = .shared
  private var fixtures: FixtureService?
  private var number: Int = 0

  init(_ body: @escaping @Sendable (Int) -> String) async throws {
    folder = try Scratch()
    self.body = body
    var options = FixtureOptions(ignoresModeVariable: true)
    options.transport = FakeTransport { HTTPReply($0.body.text, type: "application/json") }
    options.recordingRun = RecordingRun { _ in }
    let recorder = try FixtureService(folder: folder.url, mode: .record, options: options)
    for number in 0..<1000 { _ = try await recorder.data(for: post(body(number))) }
    try await Task.sleep(for: .milliseconds(100))
  }

  func ask() async throws {
    if number.isMultiple(of: 1000) {
      fixtures = try folder.service()
      session = fixtures?.session() ?? session
    }
    let sent = body(number % 1000)
    number += 1
    try check(try await session.data(for: post(sent)).0.text == sent, "wrong body")
  }

  private func post(_ body: String) -> URLRequest { request("POST", "https://api.example.com/notes", body: body) }
}
