import Foundation
@_exported import LocalResources

extension FixtureService {
  /// Runs `body` as it is, and then once for each change that the description allows in each reply that it got: a
  /// null, an absent field, an empty array, or another value of an enum. Each run that throws is a finding.
  ///
  /// ```swift
  /// let findings = try await fixtures.sweep(openAPI: specURL) { try await client.listReleases() }
  /// ```
  /// - Parameters:
  ///   - openAPI: A file in OpenAPI 3, as JSON or YAML.
  ///   - isolation: The caller's actor, on which `body` runs.
  ///   - body: Makes requests to this service, and throws if it cannot use the replies.
  /// - Throws: A `FixtureError` if the first run throws, if there is nothing to change, or if a run never asks for its
  ///   changed reply.
  public func sweep<Value>(
    openAPI: URL, isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value
  ) async throws -> [SweepFinding] {
    let sweep = try Sweep(of: self, by: openAPI)
    var failure: (any Error)?
    repeat {
      failure = nil
      // Swift 6.0 refuses a plain call, unless the result is Sendable.
      do { _ = try await withTaskCancellationHandler(operation: body, onCancel: {}) } catch { failure = error }
      try Task.checkCancellation()
    } while try sweep.startsAnotherRun(after: failure)
    return sweep.findings
  }
}

/// Decides what each run is for, and what its end means. It leaves the service as the first run left it.
private final class Sweep {
  private enum Run {
    case first
    case trial(ReplyChanger.Trial)
    /// With no change, for when every trial has failed.
    case control
  }

  private(set) var findings: [SweepFinding] = []
  private let service: FixtureService
  private let changer: ReplyChanger
  private let rewind: () -> Void
  private let fetchedCount: Int
  private var interception: Registration
  private var run: Run = .first
  private var waiting: ArraySlice<ReplyChanger.Trial> = []
  private var finish: (() -> Void)?
  private var usualProblems: Set<String> = []
  private var hasPassedATrial: Bool = false

  init(of service: FixtureService, by description: URL) throws {
    guard description.isFileURL else {
      throw FixtureError("A sweep fetches nothing. Give it the description as a file.")
    }
    self.service = service
    changer = ReplyChanger(try APIDescription.at(description.path))
    (rewind, fetchedCount) = (service.checkpoint(), service.fetchedCount)
    interception = service.intercept(mayFetch: service.mode.isRecording, changer.take)
  }

  deinit {
    interception.remove()
    finish?()
  }

  func startsAnotherRun(after failure: (any Error)?) throws -> Bool {
    switch run {
    case .first: guard try plan(after: failure) else { return false }
    case .trial(let trial): try note(failure, of: trial)
    case .control:
      guard let failure else { return false }
      throw FixtureError(
        "The sweep's closure throws when it runs again with nothing changed. Make its state inside it: \(failure)")
    }
    let trial = waiting.popFirst()
    guard trial != nil || !hasPassedATrial else { return false }
    run = trial.map(Run.trial) ?? .control
    rewind()
    changer.start(trial)
    // After a crash, the last of these lines names its cause.
    if let trial { Wording.writeToStandardError("sweep: \(trial)") }
    return true
  }

  /// False if the test is being recorded.
  private func plan(after failure: (any Error)?) throws -> Bool {
    if let failure {
      let cause = (failure as? URLError)?.message ?? "\(failure)"
      throw FixtureError("The sweep's closure threw before anything was changed. Mend that first: \(cause)")
    }
    guard service.fetchedCount == fetchedCount else {
      Wording.writeToStandardError(
        "warning: a sweep got live replies, and changed none. It will when they are replayed.")
      return false
    }
    waiting = try changer.trials()[...]
    (finish, usualProblems) = (service.checkpoint(), Set(service.problems.map(\.message)))
    interception.remove()
    interception = service.intercept(mayFetch: false, changer.take)
    return true
  }

  private func note(_ failure: (any Error)?, of trial: ReplyChanger.Trial) throws {
    guard changer.hasApplied else {
      throw FixtureError(
        "The sweep's closure did not ask again for \(trial.reply.operation.name), so a change to it was not tried. Make "
          + "the client, with its caches and cookies, inside the closure, and wait there for every reply.")
    }
    hasPassedATrial = hasPassedATrial || failure == nil
    guard let failure else { return }
    findings.append(trial.finding(service.problems.first { !usualProblems.contains($0.message) } ?? failure))
  }
}
