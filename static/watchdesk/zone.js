// Tells the server the browser's time zone, for those who have chosen none.
document.cookie = `watchdesk_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
