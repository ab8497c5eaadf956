// swift-tools-version: 6.0
import PackageDescription

// Elsewhere the manifest means nothing, and would only put a resource bundle beside every app.
#if canImport(Darwin)
  let privacy: (exclude: [String], resources: [Resource]) = ([], [.copy("PrivacyInfo.xcprivacy")])
#else
  let privacy: (exclude: [String], resources: [Resource]) = (["PrivacyInfo.xcprivacy"], [])
#endif

let package = Package(
  name: "LocalResources",
  platforms: [.macOS(.v13), .iOS(.v16), .tvOS(.v16), .visionOS(.v1)],
  products: [
    .executable(name: "fixture-fetch", targets: ["fixture-fetch"]),
    .plugin(name: "FixtureFetchPlugin", targets: ["FixtureFetchPlugin"]),
    .library(name: "LocalResources", targets: ["LocalResources"]),
    .library(name: "LocalResourcesOpenAPI", targets: ["LocalResourcesOpenAPI"]),
    .library(name: "LocalResourcesServer", targets: ["LocalResourcesServer"]),
    .library(name: "LocalResourcesTesting", targets: ["LocalResourcesTesting"]),
  ],
  targets: [
    // The library
    .systemLibrary(name: "CCurl", providers: [.apt(["libcurl4-openssl-dev"])]),
    .systemLibrary(name: "CZlib", providers: [.apt(["zlib1g-dev"])]),
    .target(name: "LocalResourcesCore", dependencies: ["CZlib"]),
    .target(
      name: "LocalResourcesNetwork",
      dependencies: ["LocalResourcesCore", .target(name: "CCurl", condition: .when(platforms: [.linux, .macOS]))]),
    .target(
      name: "LocalResources", dependencies: ["LocalResourcesCore", "LocalResourcesNetwork"], exclude: privacy.exclude,
      resources: privacy.resources),
    .target(name: "CTestHooks"),
    .target(
      name: "LocalResourcesTesting",
      dependencies: ["LocalResources", .target(name: "CTestHooks", condition: .when(platforms: [.linux]))]),
    .target(name: "LocalResourcesOpenAPI", dependencies: ["LocalResources"]),

    // The server and the command
    .target(
      name: "LocalResourcesLinks", dependencies: ["LocalResourcesCore"],
      linkerSettings: [.linkedLibrary("iconv", .when(platforms: [.macOS, .iOS, .tvOS, .visionOS]))]),
    .target(name: "LocalResourcesSockets", dependencies: ["LocalResourcesCore"]),
    .target(
      name: "LocalResourcesServer",
      dependencies: [
        "LocalResources", "LocalResourcesLinks", "LocalResourcesSockets",
        .target(name: "CCurl", condition: .when(platforms: [.linux, .macOS])),
      ]),
    .systemLibrary(name: "CCrypto", providers: [.apt(["libssl-dev"])]),
    .target(
      name: "FixtureTools",
      dependencies: [
        "LocalResourcesLinks", "LocalResourcesNetwork", "LocalResourcesOpenAPI", "LocalResourcesSockets",
        .target(name: "CCrypto", condition: .when(platforms: [.linux])),
      ]),
    .executableTarget(name: "fixture-fetch", dependencies: ["FixtureTools", "LocalResourcesServer"]),
    .plugin(
      name: "FixtureFetchPlugin",
      capability: .command(
        intent: .custom(verb: "fixture-fetch", description: "Prefetch remote files into a fixture folder"),
        permissions: [
          .writeToPackageDirectory(reason: "It writes the fixture folder."),
          .allowNetworkConnections(scope: .all(), reason: "It downloads the URLs that you name."),
        ]),
      dependencies: ["fixture-fetch"]),

    // Tests and benchmarks
    .target(name: "TestSupport", dependencies: ["LocalResources"], path: "Tests/TestSupport"),
    .executableTarget(name: "stress", dependencies: ["TestSupport"], path: "Tests/Stress"),
    .executableTarget(
      name: "benchmarks", dependencies: ["TestSupport", "LocalResourcesOpenAPI", "LocalResourcesServer"],
      path: "Benchmarks/Library"),
    .executableTarget(name: "OneLineApp", dependencies: ["LocalResources"], path: "Tests/OneLineApp"),
    .executableTarget(name: "InventingApps", dependencies: ["TestSupport"], path: "Tests/InventingApps"),
    .testTarget(
      name: "LocalResourcesTests", dependencies: ["TestSupport", "LocalResourcesServer", "stress"],
      exclude: ["Golden/requests.txt", "Golden/replies.txt"]),
    .testTarget(name: "TestKitTests", dependencies: ["LocalResourcesTesting", "TestSupport"]),
    .testTarget(name: "CommandTests", dependencies: ["TestSupport", "fixture-fetch", "OneLineApp", "InventingApps"]),
    .testTarget(name: "ServerTests", dependencies: ["TestSupport", "fixture-fetch", "stress"]),
    .testTarget(name: "ImportTests", dependencies: ["TestSupport", "fixture-fetch"]),
    .testTarget(name: "OpenAPITests", dependencies: ["TestSupport", "fixture-fetch"]),
    // They see only what is public, as users do.
    .testTarget(
      name: "DeviceTests", dependencies: ["LocalResourcesServer", "LocalResourcesTesting"], packageAccess: false),
    .testTarget(
      name: "PromiseTests", dependencies: ["LocalResourcesServer", "LocalResourcesTesting"], packageAccess: false),
  ]
)
