import Foundation

extension FixtureStore {
  /// Whether the test has a folder of its own, with something in it.
  package var hasOwnRecording: Bool {
    testRoots.contains { root in
      FileStamp(path: root.path + "/" + FixturePath.recordingList) != nil
        || (try? root.entries().contains { try Author(of: [$0.file]).isRecording }) == true
    }
  }

  /// The reply files that recording wrote for the test.
  package var ownRecordedPaths: Set<String> {
    var paths: Set<String> = []
    for root in testRoots {
      for row in (try? RecordingList.at(root.path))?.rows ?? [] { paths.insert("\(root.path)/\(row.path)") }
    }
    return paths
  }

  /// What other tests got for the request before their first write, if they all agree.
  /// - Parameter isSignIn: Replies that hand out the same stand-in then agree, whatever times they give.
  package func borrowed(for key: RequestKey, isSignIn: Bool) throws -> Match? {
    guard let own = testRoots.first?.path.lastComponent else { return nil }
    var lent: Match?
    for root in roots {
      for name in root.folders(in: FixturePath.tests) where name != own {
        let all = try files(for: key, in: [root.test(name)], isRecording: true)
        guard let match = try choose(from: all, for: key, identities: Identities()) else { continue }
        let early = try match.files.prefix { file in
          let side = try file.sideFile()
          return !side.isAfterWrite && side.script?.staysOpen != true && side.script?.hangs != true
        }
        guard !early.isEmpty else { continue }
        var other = match
        (other.files, other.refusesCredential) = (Array(early), false)
        guard try lent.map({ try Self.agree($0.files, other.files, isSignIn: isSignIn) }) ?? true else { return nil }
        lent = lent ?? other
      }
    }
    return lent
  }

  private static func agree(_ left: [FixtureFile], _ right: [FixtureFile], isSignIn: Bool) throws -> Bool {
    if isSignIn, let standIn = left[0].firstStandIn, standIn == right[0].firstStandIn { return true }
    return try left.count == right.count
      && zip(left, right).allSatisfy { left, right in
        let (first, second) = (try left.sideFile(), try right.sideFile())
        let haveSameHead = first.status == second.status && first.headers["Location"] == second.headers["Location"]
        return try haveSameHead && first.script?.error == second.script?.error
          && Disk.haveSameContents(left.path, right.path)
      }
  }
}
