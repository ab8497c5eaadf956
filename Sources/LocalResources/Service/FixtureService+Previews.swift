import Foundation

extension FixtureService {
  /// Answers every `URLSession` in the process from the fixtures, offline, with a placeholder for each picture that
  /// has no file. It is for SwiftUI previews and demo builds, and never throws.
  ///
  /// If the folder or the scenario is not there, it says so on standard error, and every request fails with that reason.
  /// - Parameters:
  ///   - bundle: The bundle that holds `Fixtures`. By default `FIXTURES_PATH`, each resource bundle and `./Fixtures`.
  ///   - scenario: A folder in `scenarios/` to search first.
  @discardableResult
  public static func preview(bundle: Bundle? = nil, scenario: String? = nil) -> FixtureService {
    let service: FixtureService = forPreview(bundle: bundle, scenario: scenario, environment: .process)
    service.install(allSessions: true)
    return service
  }

  static func forPreview(bundle: Bundle?, scenario: String?, environment: Environment) -> FixtureService {
    var options = FixtureOptions(scenario: scenario)
    options.rules.usesPlaceholders = true
    options.environment = environment
    do {
      return try bundle.map { try FixtureService(bundle: $0, mode: .offline, options: options) }
        ?? FixtureService(mode: .offline, options: options)
    } catch {
      Wording.writeToStandardError("\(error)")
      let service = FixtureService(PipelineClient(Pipeline()))
      service.stub("*", StubReply(content: .invalid(FixtureError("\(error)"))))
      return service
    }
  }
}
