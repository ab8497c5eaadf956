// swift-tools-version: 6.0
import PackageDescription

// Elsewhere the manifest means nothing, and would only put a resource bundle beside every app.
#if canImport(Darwin)
  let privacy: (exclude: [String], resources: [Resource]) = ([], [.copy("PrivacyInfo.xcprivacy")])
#else
  let privacy: (exclude: [String], resources: [Resource]) = (["PrivacyInfo.xcprivacy"], [])
#endif

let package: Package = Package(
  name: "LocalResources",
  platforms: [.macOS(.v13), .iOS(.v16), .tvOS(.v16), .visionOS(.v1)],
  products: [
    .executable(name: "fixture-fetch", targets: ["fixture-fetch"]),
    .plugin(name: "FixtureFetchPlugin", targets: ["FixtureFetchPlugin"]),
    .library(name: "LocalResources", targets: ["LocalResources"]),
    .library(name: "LocalResourcesServer", targets: ["LocalResourcesServer"]),
    .library(name: "LocalResourcesTesting", targets: ["LocalResourcesTesting"]),
  ],
  targets: [
    // The library
    .systemLibrary(name: "CCurl", providers: [.apt(["libcurl4-openssl-dev"])]),
    .target(
      name: "LocalResources", dependencies: [.target(name: "CCurl", condition: .when(platforms: [.linux, .macOS]))],
      exclude: privacy.exclude, resources: privacy.resources),
    .target(name: "LocalResourcesTesting", dependencies: ["LocalResources"]),
    .target(name: "TestSupport", dependencies: ["LocalResources"], path: "Tests/TestSupport"),
    .testTarget(name: "LocalResourcesTests", dependencies: ["LocalResources", "TestSupport", "stress"]),
    .testTarget(name: "TestKitTests", dependencies: ["LocalResourcesTesting", "TestSupport"]),
    .executableTarget(name: "stress", dependencies: ["LocalResources", "TestSupport"], path: "Tests/Stress"),
    .executableTarget(name: "benchmarks", dependencies: ["LocalResources", "TestSupport"], path: "Benchmarks/Library"),

    // The command
    .systemLibrary(name: "CCrypto", providers: [.apt(["libssl-dev"])]),
    .target(
      name: "FixtureTools",
      dependencies: [
        "LocalResources", .target(name: "CCrypto", condition: .when(platforms: [.linux])),
      ]),
    .executableTarget(name: "fixture-fetch", dependencies: ["FixtureTools", "LocalResources", "LocalResourcesServer"]),
    .plugin(
      name: "FixtureFetchPlugin",
      capability: .command(
        intent: .custom(verb: "fixture-fetch", description: "Prefetch remote files into a fixture folder"),
        permissions: [
          .writeToPackageDirectory(reason: "It writes the fixture folder."),
          .allowNetworkConnections(scope: .all(), reason: "It downloads the URLs that you name."),
        ]),
      dependencies: ["fixture-fetch"]),
    .executableTarget(name: "OneLineApp", dependencies: ["LocalResources"], path: "Tests/OneLineApp"),
    .testTarget(name: "CommandTests", dependencies: ["FixtureTools", "TestSupport", "fixture-fetch", "OneLineApp"]),

    // The server
    .target(name: "LocalResourcesServer", dependencies: ["LocalResources"]),
    .testTarget(name: "ServerTests", dependencies: ["LocalResourcesServer", "TestSupport", "fixture-fetch"]),

    // It sees only what is public, as users do.
    .testTarget(
      name: "PromiseTests", dependencies: ["LocalResources", "LocalResourcesServer", "LocalResourcesTesting"],
      packageAccess: false),

    // HAR import
    .testTarget(name: "ImportTests", dependencies: ["FixtureTools", "TestSupport", "fixture-fetch"]),
  ]
)
