# Only the stand-in for the Android SDK, of scripts/stand-in-sdk, refers to these and lacks them.
-dontwarn com.android.internal.**, java.util.logging.**, jdk.internal.**, sun.**
