/// How badly a value fits a schema. Of alternatives that none fits wholly, the one that was meant is likely to be the one
/// that knows the most of its fields.
struct Cost: Comparable {
  /// Whether the value is of another type altogether.
  var isAlien: Bool = false
  /// Wrong values in fields that have only one, which are there to tell the alternatives apart.
  var wrongTags: Double = 0
  /// Fields that are not described.
  var strangers: Double = 0
  var faults: Double = 0
  var missing: Double = 0

  private var rank: Int { isAlien ? 2 : faults + missing > 0 ? 1 : 0 }

  static func < (left: Cost, right: Cost) -> Bool {
    (left.rank, left.wrongTags, left.strangers, left.faults, left.missing)
      < (right.rank, right.wrongTags, right.strangers, right.faults, right.missing)
  }

  mutating func add(_ part: Cost) {
    (wrongTags, strangers) = (wrongTags + part.wrongTags, strangers + part.strangers)
    (faults, missing) = (faults + part.faults, missing + part.missing)
  }
}
