extension FixtureService {
  /// The service of the running test: the one that the `.fixtures` trait made, or that `use` was called on.
  /// - Throws: `FixtureError` if there is none.
  public static var current: FixtureService {
    get throws {
      guard let service = inScope else {
        throw FixtureError("No fixture service is in use on this task. Add the trait, as in @Test(.fixtures).")
      }
      return service
    }
  }
}
