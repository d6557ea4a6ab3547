pluginManagement {
    includeBuild("../../gradle-plugin")
    repositories {
        mavenCentral()
        google()
    }
    val version = providers.gradleProperty("androidPlugin").getOrElse("8.13.2")
    resolutionStrategy.eachPlugin {
        if (requested.id.namespace == "com.android") useModule("com.android.tools.build:gradle:$version")
    }
}

dependencyResolutionManagement.repositories {
    mavenCentral()
    google()
}

rootProject.name = "faces"
